"""Rules that remember sequences of interactions.

The rules are `q_learning`, `history_q`, `schema` and `schema_planner`. The rest serve them:

- `trajectory_q` is the base of the two Q-learners, and `trajectory_tables` their arithmetic.
- `interactions` is the base of the two constructivist learners.
- `schema_memory` is the memory of `schema`.
- `sequence_tree` is the memory of `schema_planner`, and `sequence_search` finds plans in it.
"""
