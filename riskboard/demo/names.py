"""What the demo calls things. Apart from the rest, so that a second run loads no statistics."""

BREAST_CANCER, DREAM, BIOPSIES = "breast-cancer", "dream-replay", "biopsies"
ORGANISER, PARTICIPANT = "demo-organiser", "demo-participant"
SAMPLE = "sample-predictions.csv"
