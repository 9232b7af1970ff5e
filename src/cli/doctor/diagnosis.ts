import { describeFault, statusOf } from "../../github/api.ts";
import { problemFrom } from "../../pipeline/problems.ts";

export interface Diagnosis {
  subject: string;
  status: "ok" | "warning" | "error";
  message: string;
  /** What to do about it. */
  remedy?: string;
}

export const well = (subject: string, message: string): Diagnosis => ({ subject, status: "ok", message });

/** A fault of an input or of GitHub, as a diagnosis. */
export const ailing =
  (subject: string, remedy: string, status: Diagnosis["status"] = "error") =>
  (error: unknown): Diagnosis => ({
    subject,
    status,
    message: statusOf(error) === undefined ? problemFrom(error).message : describeFault(error),
    remedy,
  });
