export async function commentPoster(_?: string) {
  return async (_r: unknown) => {};
}
