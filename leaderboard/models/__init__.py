from leaderboard.models.board import Board

__all__ = ["Board"]
