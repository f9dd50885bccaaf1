"""Rank five question-answering systems from a long table of grades, with some answers missing."""

import numpy as np
import pandas as pd

from sklcompare import rank_per_example

# Made-up grades, in the shape that evaluation tools write: a row for each answer.
rng = np.random.default_rng(0)
skills = {"large": 1.5, "large-quantised": 1.4, "medium": 1.1, "small": 0.4, "legal-tuned": 0.7}
questions = pd.DataFrame({"question": range(600), "difficulty": rng.normal(size=600)})
questions["topic"] = rng.choice(["history", "law", "science"], 600)
grades = questions.merge(pd.Series(skills.keys(), name="system"), how="cross")
is_specialist = (grades["system"] == "legal-tuned") & (grades["topic"] == "law")
skill = grades["system"].map(skills) + 1.5 * is_specialist
grades["correct"] = skill + rng.normal(size=len(grades)) > grades["difficulty"]
grades = grades.drop(grades[grades["system"] == "medium"].index[::40])  # it timed out on these

board = rank_per_example(
    grades, model="system", example="question", score="correct", segments="topic", missing=0
)
print(board)
print(board.compare("large-quantised", "large").retest(rope=0.05))
