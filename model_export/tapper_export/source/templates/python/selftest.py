"""Checks this board against the host's answers for some synthetic signals."""

from array import array

from tapper_model import FOLDER, Judge, container


def run() -> None:
    judge = Judge()
    with open(FOLDER + "/../selftest.bin", "rb") as file:
        vectors = container.Reader(file)
        answers = vectors.header["answers"]
        for index, (status, label, onset, numbers, leeway) in enumerate(answers):
            verdict = judge(array("H", vectors.read(str(index))))
            found = [verdict.confidence, verdict.novelty]
            found.extend(verdict.scores)
            close = all(abs(found[at] - numbers[at]) <= leeway[at] for at in range(len(found)))
            if (verdict.status, verdict.label, verdict.onset) != (status, label, onset) or not close:
                raise AssertionError(f"vector {index} gave {verdict}, not {answers[index]}")
    print(f"{len(answers)} of {len(answers)} vectors passed")


run()
