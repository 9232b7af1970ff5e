/** Something that was not understood. The report shows it as an unread file, or as not checked. */
export interface Gap {
  reason: string;
  /** The files and folders that go into it, or may. */
  inputs: string[];
}

/** A gap that is no part of one release, and so says where it lies. */
export interface StatedGap extends Gap {
  /** The file that states it. */
  path: string;
  /** The files and folders that lead to it. */
  lineage: string[];
  /** No release can lie behind it: nothing applies it, or it defines none. */
  hidesNoRelease?: boolean;
  /** Nothing is seen to use its inputs, so they may well be left over. */
  isDormant?: boolean;
  /** Names it alike in every commit. */
  key?: string;
  /** Changes with what it says. */
  digest?: string;
  /** That it comes or goes shows in what it defines. */
  countsOnlyIfAltered?: boolean;
}
