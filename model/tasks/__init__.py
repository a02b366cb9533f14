"""The built-in tasks, and the modules that they are made from.

Tasks: `bandit`, `continuum`, `game`, `gymnasium_task`, `pomdp`, `runs`, `schedules`, `small_loop`.

Bases for new tasks:

- `payoff_task`: rewards that depend on the action and the trial alone.
- `embodied`: a program from action to outcome. `program` makes one from a short function.

Helpers, which are not tasks:

- `action_names`: the names that were given, or A, B, C…
- `gymnasium_env`: one of our tasks as a Gymnasium environment.
- `mastery`: when an organism mastered `runs` or `pomdp`.
- `neighbours` and `pairing`: who plays whom in `game`.
- `phases`: the check that phases come in order.
- `pomdp_tables`: the tables of `pomdp`, and its presets.
- `schedule_text` and `schedule_phases`: how `schedules` reads "RI 20", and when it moves on.
"""
