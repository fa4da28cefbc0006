// Brings a job's log from the daemon, and after a break goes on where it was.
import {pause, Refusal, send, untilAborted, whileVisible} from './api.js';

const RETRY_DELAY = 1000;

export class LogFeed {
  #job;
  #log;
  #onChange;
  #leaving = new AbortController();
  #attempt = new AbortController();

  /** @param {number} job @param {import('./log.js').Log} log @param {() => void} onChange */
  constructor(job, log, onChange) {
    this.#job = job;
    this.#log = log;
    this.#onChange = onChange;
    this.#follow();
  }

  close() {
    this.#leaving.abort();
  }

  /** A connection that has died may never say so. */
  distrust() {
    this.#attempt.abort();
  }

  async #follow() {
    while (!this.#leaving.signal.aborted && this.#log.state !== 'ended') {
      try {
        await whileVisible(hiding => {
          this.#attempt = new AbortController();
          return untilAborted([hiding, this.#leaving.signal, this.#attempt.signal], signal => this.#read(signal));
        });
        this.#change('ended');
      } catch (error) {
        this.#change('broken');
        if (error instanceof Refusal && [401, 404].includes(error.status)) return;
        await pause(RETRY_DELAY);
      }
    }
  }

  /** The daemon breaks the reply off unless the log is whole. @param {AbortSignal} signal */
  async #read(signal) {
    const reply = await send(`jobs/${this.#job}/log?follow=true&offset=${this.#log.size}`, {signal});
    const reader = /** @type {ReadableStream<Uint8Array>} */ (reply.body).getReader();
    this.#change('loading');
    let rest = new Uint8Array();
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      const bytes = new Uint8Array(rest.length + piece.value.length);
      bytes.set(rest);
      bytes.set(piece.value, rest.length);
      const whole = bytes.lastIndexOf(10) + 1;
      rest = bytes.slice(whole);
      this.#log.add(bytes.subarray(0, whole));
      if (this.#log.isFull) return reader.cancel();
      this.#change('loading');
    }
  }

  /** @param {import('./log.js').Log['state']} state */
  #change(state) {
    this.#log.state = state;
    if (!this.#leaving.signal.aborted) this.#onChange();
  }
}
