"""The moisture laboratory: weights, soaking steps and the ball drop."""
