// Loaded into every Node process of a check. It has Jest and Vitest write a JSON report beside
// this file, however the project's scripts start them, and does nothing in any other program.
"use strict";

/** @type {string} */
const program = process.argv[1] ?? "";
/** @type {string | undefined} */
const runner = /\/(?:\.?bin|vitest)\/(jest|vitest)(?:\.m?js)?$/.exec(program)?.[1];
/** @type {boolean} */
const hasOwnReport = process.argv.some((/** @type {string} */ argument) => /^--(outputFile|json)/.test(argument));

if (runner && !hasOwnReport) {
  /** @type {string} */
  const file = `${__dirname}/${runner}.${Date.now()}.${process.pid}.json`;
  /** @type {number} */
  const dashes = process.argv.indexOf("--");
  /** @type {string[]} */
  const options =
    runner === "jest" ? ["--json", `--outputFile=${file}`] : ["--reporter=default", "--reporter=json", `--outputFile.json=${file}`];
  process.argv.splice(dashes < 0 ? process.argv.length : dashes, 0, ...options);
}
