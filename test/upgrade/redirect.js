// Preloaded into the product. An endpoint is hashed into every answer's key, so a recorded job can only go on
// at the address that it pinned. This leads that address to a simulator on a free port.
import { Socket } from 'node:net';

const { from, to } = Object.fromEntries(new URL(import.meta.url).searchParams);
const { connect } = Socket.prototype;

Socket.prototype.connect = function (...args) {
  const [options] = args.flat();
  if (String(options?.port) === from) options.port = Number(to);
  return connect.apply(this, args);
};
