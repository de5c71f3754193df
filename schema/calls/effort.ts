/** `none` is as little thinking as the model allows. */
export const EFFORTS = ['none', 'low', 'medium', 'high'] as const;

export type Effort = (typeof EFFORTS)[number];
