// Each program runs in a process group of its own, so that ending it also ends whatever it has started.

import type { ChildProcess } from "node:child_process";

export function endGroup(id: number): void {
  try {
    // Helm ignores SIGTERM, and then exits 0.
    process.kill(-id, "SIGKILL");
  } catch {
    // It has ended already.
  }
}

const groups = new Set<number>();
let onChange: (running: number[]) => void = () => undefined;

process.once("exit", () => groups.forEach(endGroup));

/** For a thread that may die without a chance to end them. */
export function watchGroups(listener: (running: number[]) => void): void {
  onChange = listener;
}

/** Ends the group of a detached program when the program exits, or when we do. */
export function trackGroup(leader: Pick<ChildProcess, "pid" | "on">): void {
  const { pid } = leader;
  if (!pid) return;
  onChange([...groups.add(pid)]);
  leader.on("exit", () => {
    // What it leaves running would keep the pipes open.
    endGroup(pid);
    groups.delete(pid);
    onChange([...groups]);
  });
}
