/** These only recognise a document. It is parsed later, in another process, so that a bad one harms no other. */
import { IMAGE_SIGNATURE } from '../files/binary.js';
import { Unreadable } from '../files/file.js';
import { type Candidate, type Content, WORD_EXTENSIONS } from './reader.js';

export async function readPdf({ magic, extension, document }: Candidate): Promise<Content | undefined> {
  const isPdf = magic.toString('latin1', 0, 5) === '%PDF-';
  // A file with the name and not the content is kept as a record, so that a failed download is not overlooked.
  const hasOtherSignature = document !== undefined || IMAGE_SIGNATURE.test(magic.toString('hex', 0, 16));
  return isPdf || (extension === 'pdf' && !hasOtherSignature)
    ? { kind: 'document', format: 'pdf' }
    : undefined;
}

export async function readDocx({ file, extension, document }: Candidate): Promise<Content | undefined> {
  if (document ? document.type !== 'docx' : !WORD_EXTENSIONS.includes(extension)) return undefined;
  if (/\/~\$[^/]*$/.test(file.path))
    throw new Unreadable(file.source, "Word's note that a document is open", 'Name the document itself.');
  return { kind: 'document', format: 'docx' };
}

export async function readImage({ file, magic, extension }: Candidate): Promise<Content | undefined> {
  const isImage =
    IMAGE_SIGNATURE.test(magic.toString('hex', 0, 16)) ||
    /^(png|jpe?g|gif|webp|bmp|heic|avif)$/.test(extension);
  if (!isImage) return undefined;
  if (file.named || file.included || extension === 'pdf') return { kind: 'document', format: 'image' };
  throw new Unreadable(file.source, 'an image (--include reads it)', '');
}
