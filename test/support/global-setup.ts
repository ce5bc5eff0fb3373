import type { TestProject } from 'vitest/node';
import type { Address } from './access.js';
import { NoBinariesError } from './binaries.js';
import { startControlPlane } from './control-plane.js';

declare module 'vitest' {
  interface ProvidedContext {
    controlPlane: Address;
  }
}

/** Starts the control plane that the real-server tests share. Vitest calls it only if one of them is selected. */
export default async function setup(project: TestProject) {
  try {
    const controlPlane = await startControlPlane({ controllers: true, clientCertificates: true });
    const { url, dir, bin, token } = controlPlane;
    project.provide('controlPlane', { url, dir, bin, token });
    return () => controlPlane.stop();
  } catch (error) {
    if (!(error instanceof NoBinariesError) || process.env.CI === 'true') throw error;
    console.warn(`\nSkipping the tests on a real server. ${error.message}\n`);
    process.env.KUBE_INFORMERS_SKIP_REAL = 'true';
  }
}
