// Label and field selectors, parsed and matched as Kubernetes does. Equal selectors give the same text, which is what
// lets two informers share a watch.
export {
  fieldSelectorText,
  parseFieldSelector,
  type FieldSelector,
  type FieldSelectorInput,
} from './field-selector.js';
export { isMet, type Labels } from './label-requirement.js';
export {
  labelSelectorText,
  parseLabelSelector,
  type LabelSelector,
  type LabelSelectorInput,
} from './label-selector.js';
export { isRecord } from './parsing.js';
