// Makes a git repository of one of the examples, and prints its folder.
import { exampleNames, exampleRepository } from "./example-repository.ts";

const names = await exampleNames();
const name = names.find((known) => known === process.argv[2]);
if (name) {
  console.log(await exampleRepository(name));
} else {
  console.error(`Name one of the examples: ${names.join(", ")}.`);
  process.exitCode = 2;
}
