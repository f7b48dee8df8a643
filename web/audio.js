// Controls the audio contexts that the game creates.

/** @type {AudioContext[]} */
const contexts = [];

/** Resumes audio on each key press or click. A browser suspends a context that is created before a user gesture. */
export function resumeAudioOnUserGesture() {
  globalThis.AudioContext = class extends AudioContext {
    /** @param {AudioContextOptions} [options] */
    constructor(options) {
      super(options);
      contexts.push(this);
    }
  };
  for (const type of ["keydown", "pointerdown", "pointerup"]) {
    addEventListener(type, () => listContextsInState("suspended").forEach((context) => context.resume()), true);
  }
}

/** Suspends all audio permanently. */
export function stopAudio() {
  listContextsInState("running").forEach((context) => context.suspend());
  contexts.length = 0;
}

/** @param {AudioContextState} state */
function listContextsInState(state) {
  return contexts.filter((context) => context.state === state);
}
