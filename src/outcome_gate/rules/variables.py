"""The environment variables that more than one part of the gate knows."""

CONTRACT = "OUTCOME_GATE_CONTRACT"  # Binds every prompt and task.
CHECK = "OUTCOME_GATE_CHECK"  # Marks the processes of one check, so that all can be ended.
RUN = "OUTCOME_GATE_RUN"  # The ids of the `outcome-gate run` commands around a process.
JUDGING = "OUTCOME_GATE_JUDGING"  # The folder of the question that a judge is being asked.
