// With the binaries at hand, the example's tests also run on a real server.
import { vi } from 'vitest';
import { controlPlane } from '../support/real.js';

vi.stubEnv('KUBEBUILDER_ASSETS', controlPlane.bin);
await import('../../examples/foo-operator/controller.test.js');
