import { imageMeta } from 'image-meta';
import type { Parser } from '../types.js';
import { Refused } from './parts.js';

const MEDIA_TYPES: Record<string, string> = {
  jpg: 'image/jpeg',
  png: 'image/png',
  gif: 'image/gif',
  webp: 'image/webp',
};

export const parseImage: Parser = async ({ bytes }) => {
  const { type = 'unknown', width, height } = imageMeta(bytes);
  const mediaType = MEDIA_TYPES[type];
  if (mediaType === undefined)
    throw new Refused(
      `an image in ${type.toUpperCase()} format, which models do not take`,
      'Save it as PNG, JPEG or PDF.',
    );
  if (!(width > 0 && height > 0)) throw new Error('it states no size');
  return [{ text: '', attachment: { mediaType, pages: 1, width, height } }];
};
