/** For `stint/testing`, whose model speaks the Messages API. */
export * from './anthropic/scripted.js';
