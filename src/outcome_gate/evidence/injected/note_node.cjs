// Tells the gate that the check has started Node.
try {
  require("fs").appendFileSync(process.env.OUTCOME_GATE_NOTES, "node\n");
} catch {
  // A sandbox of the project's may forbid it, and the check must go on.
}
