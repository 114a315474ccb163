# `make` builds the library and the example; `make check` runs the self-test.
CFLAGS ?= -O2 -std=c99 -Wall -Wextra -pedantic
LDLIBS = -lm
OBJECTS = tapper.o tapper_features.o tapper_linear.o tapper_onset.o tapper_tables.o

all: libtapper.a example

libtapper.a: $(OBJECTS)
	$(AR) rcs $@ $^

example: example.o libtapper.a
selftest: selftest.o libtapper.a
$(OBJECTS) example.o selftest.o: $(wildcard *.h)

check: selftest
	./selftest

.PHONY: all check
