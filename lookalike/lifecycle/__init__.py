"""From one champion to the next: validating an export, planning a run, and the gate."""
