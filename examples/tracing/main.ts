// Runs one reconcile under OpenTelemetry, and prints the spans as a tree.
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { ConfigMaps, SharedInformerFactory } from 'kube-informers';
import { Controller } from 'kube-informers/controller';
import { exampleCluster } from '../support/cluster.js';
import { traceKubernetes } from './spans.js';

// A real service would export to a collector.
const exporter = new InMemorySpanExporter();
const provider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
using _tracing = traceKubernetes(provider.getTracer('kube-informers'));

await using example = await exampleCluster();
const { cluster, namespace } = example;
const api = cluster.api(ConfigMaps);
const { name } = (await api.create({ metadata: { generateName: 'traced-' } })).metadata;

using informers = new SharedInformerFactory(cluster);
const done = new AbortController();
await new Controller(informers, ConfigMaps, {
  name: 'tidy',
  namespace,
  fieldSelector: { 'metadata.name': name },
  async reconcile() {
    await api.delete(name);
    await api.get(name).catch(() => undefined);
    done.abort();
  },
}).run({ signal: AbortSignal.any([done.signal, example.signal]) });

await provider.forceFlush();
function print(parentId: string | undefined, indent = ''): void {
  for (const span of exporter.getFinishedSpans()) {
    if (span.parentSpanContext?.spanId !== parentId) continue;
    console.log(`${indent}${span.name} ${String(span.attributes['http.response.status_code'] ?? '')}`.trimEnd());
    print(span.spanContext().spanId, `${indent}  `);
  }
}
print(undefined);
