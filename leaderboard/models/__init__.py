from leaderboard.models.board import Board
from leaderboard.models.publication import Edition, Preview, Publication

__all__ = ["Board", "Edition", "Preview", "Publication"]
