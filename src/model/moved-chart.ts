/** A chart or dependency whose version changes. */
export interface MovedChart {
  /** How Helm's output names it: `web/charts/cache`. */
  home: string;
  name: string;
  from: string;
  to: string;
  goesForward: boolean;
  isLibrary?: boolean;
}
