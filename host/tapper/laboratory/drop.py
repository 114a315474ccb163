"""What a dropped ball brings to the specimen."""

from tapper.synth.impact import Ball

_NOMINAL_CONTACT_S = 1.5e-3  # the moisture paper's assumption


def drop_columns(ball_g: float, drop_m: float) -> dict[str, float]:
    """The cells stored with each recording. The nominal force is the paper's, and the peak force Hertz's."""
    ball = Ball(ball_g / 1000, drop_m)
    return {
        "ball_g": ball_g,
        "drop_m": drop_m,
        "energy_j": round(ball.energy_j, 4),
        "speed_m_s": round(ball.speed_m_s, 3),
        "nominal_force_n": round(ball.mass_kg * ball.speed_m_s / _NOMINAL_CONTACT_S, 1),
        "peak_force_n": round(ball.peak_force_n),
    }
