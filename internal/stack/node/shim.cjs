// Loaded into every Node process of a check. It has Jest, Vitest and Mocha write a JSON report beside
// this file, however the project's scripts start them, and does nothing in any other program.
"use strict";

/** @type {string} */
const program = process.argv[1] ?? "";
/** @type {string | undefined} */
const runner = /\/(?:\.?bin|vitest)\/(jest|vitest)(?:\.m?js)?$/.exec(program)?.[1];
/** @type {boolean} */
const hasOwnReport = process.argv.some((/** @type {string} */ argument) => /^--(outputFile|json)/.test(argument));

/** @type {{files: {path: string, names: string[] | null}[] | null, stopAtFailure: boolean} | undefined} */
const selection = require("node:fs").existsSync(`${__dirname}/selection.json`) ? require("./selection.json") : undefined;
/** @type {{path: string, names: string[] | null}[]} */
const files = (selection?.files ?? []).filter((file) => /\.[cm]?[jt]sx?$/.test(file.path));
/** @type {string[]} The test files that the judge has asked for. With none, it wants all. */
const wanted = files.map((file) => file.path);
/** @type {string} Matches the full names of the tests that it has asked for, in which a title follows its groups'. */
const pattern = (files.every((file) => file.names?.length) ? files.flatMap((file) => file.names) : [])
  .map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/ /g, " (?:> )?"))
  .join("|");

/**
 * Tells whether a file is a wanted one, or may have been compiled from one.
 * @param {string | undefined} file
 * @returns {boolean}
 */
function isWanted(file = "") {
  const { parse } = require("node:path");
  return wanted.some((path) => path === file || (/\.[cm]?tsx?$/.test(path) && parse(path).name === parse(file).name));
}

// node:test starts a process for each file.
if (wanted.length > 0 && process.env.NODE_TEST_CONTEXT && !process.env.TEMPER_IN_TEST) {
  if (!isWanted(program)) process.exit(0);
  process.env.TEMPER_IN_TEST = "1";
}

if (runner && !hasOwnReport) {
  /** @type {string} */
  const file = `${__dirname}/${runner}.${Date.now()}.${process.pid}.json`;
  /** @type {number} */
  const dashes = process.argv.indexOf("--");
  /** @type {string[]} */
  const options =
    runner === "jest" ? ["--json", `--outputFile=${file}`] : ["--reporter=default", "--reporter=json", `--outputFile.json=${file}`];
  if (selection?.stopAtFailure && runner === "vitest") options.push("--bail=1");
  if (wanted.length > 0) options.push("--passWithNoTests", ...(runner === "jest" ? ["--runTestsByPath"] : []), ...wanted);
  if (pattern && !process.argv.some((argument) => /^(-t$|--test-?name-?pattern)/i.test(argument))) options.push(`--testNamePattern=${pattern}`);
  /** @type {number} */
  const at = dashes < 0 ? process.argv.length : dashes;
  process.argv.splice(at, 0, ...options);
  // Jest has read them by then, and may run tests in this process that read them too.
  if (runner === "jest") setImmediate(() => process.argv.splice(at, options.length));
}

/**
 * Writes Jest's kind of report from a Mocha run's events, whichever reporter the project has chosen.
 * @param {import("node:events").EventEmitter & {suite: {suites: object[], tests: object[], eachTest: Function}}} run
 * @returns {void}
 */
function reportMocha(run) {
  if (wanted.length > 0) {
    for (const parts of [run.suite.suites, run.suite.tests]) {
      parts.splice(0, parts.length, ...parts.filter((/** @type {{file: string}} */ part) => isWanted(part.file)));
    }
  }
  run.suite.eachTest((/** @type {{parent: {tests: object[], bail: Function}, fullTitle(): string}} */ test) => {
    if (!new RegExp(pattern).test(test.fullTitle())) test.parent.tests = test.parent.tests.filter((other) => other !== test);
    if (selection?.stopAtFailure) test.parent.bail(true);
  });
  /** @type {{name: string, assertionResults: object[]}[]} */
  const testResults = [];
  for (const [event, status] of [["pass", "passed"], ["fail", "failed"], ["pending", "skipped"]]) {
    run.on(event, (/** @type {{file?: string, fullTitle(): string}} */ test, /** @type {Error | undefined} */ error) => {
      /** @type {string[]} */
      const failureMessages = error ? [String(error.stack ?? error)] : [];
      testResults.push({ name: test.file ?? "", assertionResults: [{ fullName: test.fullTitle(), status, failureMessages }] });
    });
  }
  // Tests may replace these, or leave them replaced.
  const { writeFileSync } = require("node:fs");
  const { stringify } = JSON;
  process.on("exit", () => writeFileSync(`${__dirname}/mocha.${process.pid}.json`, stringify({ testResults })));
}

if (/\/(?:\.?bin\/_?mocha|mocha\/lib\/cli\/cli)(?:\.c?js)?$/.test(program)) {
  // Mocha has one reporter at a time, and its modules differ by version. Its run is the first emitter to start.
  const { prototype } = require("node:events");
  const { emit } = prototype;
  prototype.emit = function (/** @type {string | symbol} */ event, /** @type {unknown[]} */ ...rest) {
    if (event === "start" && "suite" in this) {
      prototype.emit = emit;
      reportMocha(this);
    }
    return emit.call(this, event, ...rest);
  };
}
