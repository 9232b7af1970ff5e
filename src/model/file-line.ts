export interface FileLine {
  path: string;
  line?: number;
}
