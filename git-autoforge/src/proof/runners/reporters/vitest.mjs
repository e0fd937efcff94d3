// The reporter by which Autoforge learns the result of each test of Vitest.

import { createRequire } from 'node:module';

// Vitest would otherwise transform this file as if it were the project's.
const { record } = createRequire(`${process.env.AUTOFORGE_RECORDS}.cjs`)('./record.cjs');

/** @param {any} task */
function failureOf(task) {
  const [error] = task.result?.errors ?? [];
  /** @type {{file: string, line: number}[] | undefined} These have been mapped to the source. */
  const frames = error?.stacks;
  const stack = frames?.length ? frames.map((it) => `    at ${it.file}:${it.line}`).join('\n') : error?.stack;
  const assertion = error?.name === 'AssertionError' || (!!error && 'actual' in error && 'expected' in error && error.expected !== 'undefined');
  return { assertion, message: `${error?.name}: ${error?.message}\n${error?.diff ?? ''}`, stack };
}

/** @param {string} file @param {string[]} suites @param {any} task */
function report(file, suites, task) {
  const titles = [...suites, task.name];
  const state = task.result?.state;
  if (task.tasks) task.tasks.forEach((/** @type {any} */ inner) => report(file, titles, inner));
  else if (state === 'fail') record(file, titles, 'failed', failureOf(task));
  else if (state !== 'pass' || task.fails) record(file, titles, 'skipped');
  else record(file, titles, task.result.retryCount ? 'flaky' : 'passed');
}

export default class {
  /** @param {{moduleId: string}} module */
  onTestModuleQueued(module) {
    record(module.moduleId, [], 'started');
  }

  /** @param {{task: any}} module */
  onTestModuleEnd(module) {
    this.onFinished([module.task]);
  }

  /** Vitest 2 calls only this. @param {any[]} files */
  onFinished(files = []) {
    for (const file of files) {
      if (file.result?.errors?.length) record(file.filepath, [], 'not-loaded', failureOf(file));
      file.tasks.forEach((/** @type {any} */ task) => report(file.filepath, [], task));
    }
  }
}
