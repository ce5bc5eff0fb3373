export {
  fieldSelectorText,
  parseFieldSelector,
  type FieldRequirement,
  type FieldSelector,
  type FieldSelectorInput,
} from './field-selector.js';
export type { Labels } from './label-requirement.js';
export {
  labelSelectorText,
  parseLabelSelector,
  type LabelSelector,
  type LabelSelectorInput,
} from './label-selector.js';
export { isRecord } from './parsing.js';
