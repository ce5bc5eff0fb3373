// client-go as a contender. It answers those commands of puppet.mjs that a sync and an operator need.
//
//	client-go CONTENDER
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
)

const mb = 1 << 20

var sites = schema.GroupVersionResource{Group: "bench.example.com", Version: "v1", Resource: "sites"}

func main() {
	config := must(clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG")))
	config.QPS = -1
	informer := informerOf(os.Args[1], config)
	baseline := liveBytes()

	var request struct {
		Command  string
		Argument json.RawMessage
	}
	for input := json.NewDecoder(os.Stdin); input.Decode(&request) == nil; {
		var answer any
		switch request.Command {
		case "sync":
			answer = measure(0, func() { syncAll(informer) })
		case "operate":
			var job job
			must(0, json.Unmarshal(request.Argument, &job))
			answer = measure(time.Duration(job.SettleMs)*time.Millisecond, func() { operate(config, job) })
		case "retained":
			answer = (liveBytes() - baseline) / mb
		case "objects":
			var wholeBelow string
			must(0, json.Unmarshal(request.Argument, &wholeBelow))
			answer = objects(informer, wholeBelow)
		default:
			log.Fatalf("unknown command %v", request.Command)
		}
		os.Stdout.Write(append(must(json.Marshal(answer)), '\n'))
	}
}

func informerOf(contender string, config *rest.Config) cache.SharedIndexInformer {
	contentType, isOfPods := map[string]string{
		"client-go-json":     apiruntime.ContentTypeJSON,
		"client-go-protobuf": apiruntime.ContentTypeProtobuf,
	}[contender]
	if !isOfPods {
		return dynamicInformer(must(dynamic.NewForConfig(config)).Resource(sites))
	}
	config.ContentType = contentType
	source := cache.NewListWatchFromClient(must(client.NewForConfig(config)).RESTClient(), "pods", "", fields.Everything())
	return cache.NewSharedIndexInformer(source, &corev1.Pod{}, 0, cache.Indexers{})
}

// What package dynamicinformer builds. Importing that would compile an informer for every built-in kind.
func dynamicInformer(api dynamic.ResourceInterface) cache.SharedIndexInformer {
	source := &cache.ListWatch{
		ListFunc:  func(options metav1.ListOptions) (apiruntime.Object, error) { return api.List(context.TODO(), options) },
		WatchFunc: func(options metav1.ListOptions) (watch.Interface, error) { return api.Watch(context.TODO(), options) },
	}
	return cache.NewSharedIndexInformer(source, &unstructured.Unstructured{}, 0, cache.Indexers{})
}

// The wall time of the work, and the CPU time of it and of what follows it within `settle`.
func measure(settle time.Duration, work func()) map[string]float64 {
	start, before := time.Now(), cpuSeconds()
	work()
	wall := time.Since(start)
	time.Sleep(settle)
	return map[string]float64{"wall": wall.Seconds(), "cpu": cpuSeconds() - before, "rss": peakRss() / mb}
}

func syncAll(informer cache.SharedIndexInformer) {
	listener := must(informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(any) {}}))
	go informer.Run(make(chan struct{}))
	until(listener.HasSynced)
}

// WaitForCacheSync looks only every 100 ms, which would count against client-go.
func until(holds func() bool) {
	for !holds() {
		time.Sleep(5 * time.Millisecond)
	}
}

func objects(informer cache.SharedIndexInformer, wholeBelow string) (all []any) {
	for _, object := range informer.GetStore().List() {
		if meta := object.(metav1.Object); string(meta.GetUID()) >= wholeBelow {
			identity := metav1.ObjectMeta{Namespace: meta.GetNamespace(), Name: meta.GetName(), UID: meta.GetUID(), ResourceVersion: meta.GetResourceVersion()}
			object = map[string]any{"metadata": identity}
		}
		all = append(all, object)
	}
	return all
}

func liveBytes() float64 {
	var stats runtime.MemStats
	// Twice, because a sync.Pool keeps its contents through one collection.
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func cpuSeconds() float64 {
	used := usage()
	return time.Duration(used.Utime.Nano() + used.Stime.Nano()).Seconds()
}

// On Linux, getrusage also counts what the parent held when it started this process.
func peakRss() float64 {
	if runtime.GOOS != "linux" {
		return float64(usage().Maxrss)
	}
	kilobytes := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(must(os.ReadFile("/proc/self/status")))[1]
	return must(strconv.ParseFloat(string(kilobytes), 64)) * 1024
}

func usage() (used syscall.Rusage) {
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	return used
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
