/** A value of the record, shown to the model as data under its own name. */
export interface Datum {
  name: string;
  value: string;
}

/** A prompt applied to one record: the instruction refers to the data, and holds none of it. */
export interface Question {
  instruction: string;
  data: Datum[];
  /** What came before the record, to help understand it. */
  context: string | null;
}
