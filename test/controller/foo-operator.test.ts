// The example keeps its unit test beside its code.
import '../../examples/foo-operator/controller.test.js';
