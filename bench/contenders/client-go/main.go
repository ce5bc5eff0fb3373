// client-go's informer as a contender. It answers the commands of puppet.mjs that a sync needs.
//
//	client-go CONTENT_TYPE
package main

import (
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
	"k8s.io/apimachinery/pkg/fields"
	client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
)

const mb = 1 << 20

func main() {
	config := must(clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG")))
	config.ContentType = os.Args[1]
	source := cache.NewListWatchFromClient(must(client.NewForConfig(config)).RESTClient(), "pods", "", fields.Everything())
	informer := cache.NewSharedIndexInformer(source, &corev1.Pod{}, 0, cache.Indexers{})
	baseline := liveBytes()

	var request struct{ Command, Argument any }
	for input := json.NewDecoder(os.Stdin); input.Decode(&request) == nil; {
		var answer any
		switch request.Command {
		case "sync":
			answer = sync(informer)
		case "retained":
			answer = (liveBytes() - baseline) / mb
		case "objects":
			answer = objects(informer, request.Argument.(string))
		default:
			log.Fatalf("unknown command %v", request.Command)
		}
		os.Stdout.Write(append(must(json.Marshal(answer)), '\n'))
	}
}

func sync(informer cache.SharedIndexInformer) map[string]float64 {
	start, before := time.Now(), cpuSeconds()
	listener := must(informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(any) {}}))
	go informer.Run(make(chan struct{}))
	// WaitForCacheSync looks only every 100 ms, which would count against client-go.
	for !listener.HasSynced() {
		time.Sleep(5 * time.Millisecond)
	}
	return map[string]float64{"wall": time.Since(start).Seconds(), "cpu": cpuSeconds() - before, "rss": peakRss() / mb}
}

func objects(informer cache.SharedIndexInformer, wholeBelow string) (all []any) {
	for _, object := range informer.GetStore().List() {
		pod := object.(*corev1.Pod)
		if string(pod.UID) >= wholeBelow {
			identity := metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion}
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
