package main

import (
	"context"
	"encoding/json"
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

type job struct {
	Namespace string
	Sites     int
	Workers   int
	SettleMs  int
}

// A plain controller: it compares with its caches, and writes what differs.
type operator struct {
	siteAPI         dynamic.ResourceInterface
	mapAPI          client.ConfigMapInterface
	sites, children cache.SharedIndexInformer
}

// Starts the operator, and returns when each site has been reconciled and has its status.
func operate(config *rest.Config, job job) {
	core := must(client.NewForConfig(config))
	siteAPI := must(dynamic.NewForConfig(config)).Resource(sites).Namespace(job.Namespace)
	source := cache.NewListWatchFromClient(core.RESTClient(), "configmaps", job.Namespace, fields.Everything())
	o := operator{
		siteAPI:  siteAPI,
		mapAPI:   core.ConfigMaps(job.Namespace),
		sites:    dynamicInformer(siteAPI),
		children: cache.NewSharedIndexInformer(source, &corev1.ConfigMap{}, 0, cache.Indexers{}),
	}

	var finished sync.Map
	var unfinished sync.WaitGroup
	unfinished.Add(job.Sites)
	note := func(site *unstructured.Unstructured) {
		if site.Object["status"] == nil {
			return
		}
		if _, wasFinished := finished.LoadOrStore(site.GetName(), true); !wasFinished {
			unfinished.Done()
		}
	}

	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())
	enqueueOwner := func(child any) {
		if child, ok := child.(*corev1.ConfigMap); ok && metav1.GetControllerOf(child) != nil {
			queue.Add(metav1.GetControllerOf(child).Name)
		}
	}
	must(o.children.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    enqueueOwner,
		UpdateFunc: func(_, child any) { enqueueOwner(child) },
		DeleteFunc: enqueueOwner,
	}))
	must(o.sites.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(site any) { queue.Add(site.(metav1.Object).GetName()) },
		UpdateFunc: func(_, site any) {
			note(site.(*unstructured.Unstructured))
			queue.Add(site.(metav1.Object).GetName())
		},
	}))
	go o.sites.Run(make(chan struct{}))
	go o.children.Run(make(chan struct{}))
	until(func() bool { return o.sites.HasSynced() && o.children.HasSynced() })

	for range job.Workers {
		go func() {
			for {
				name, _ := queue.Get()
				if cached, exists, _ := o.sites.GetStore().GetByKey(job.Namespace + "/" + name); exists {
					site := cached.(*unstructured.Unstructured)
					note(site)
					if o.reconcile(site) == nil {
						queue.Forget(name)
					} else {
						queue.AddRateLimited(name)
					}
				}
				queue.Done(name)
			}
		}()
	}
	unfinished.Wait()
}

func (o operator) reconcile(site *unstructured.Unstructured) (err error) {
	ctx := context.TODO()
	host, _, _ := unstructured.NestedString(site.Object, "spec", "host")
	for _, part := range []string{"settings", "routes", "limits"} {
		name, data := site.GetName()+"-"+part, map[string]string{"host": host, "part": part}
		cached, exists, _ := o.children.GetStore().GetByKey(site.GetNamespace() + "/" + name)
		if !exists {
			owners := []metav1.OwnerReference{*metav1.NewControllerRef(site, site.GroupVersionKind())}
			child := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: owners}, Data: data}
			_, err = o.mapAPI.Create(ctx, child, metav1.CreateOptions{})
		} else if child := cached.(*corev1.ConfigMap); !maps.Equal(child.Data, data) {
			child = child.DeepCopy()
			child.Data = data
			_, err = o.mapAPI.Update(ctx, child, metav1.UpdateOptions{})
		}
		if err != nil {
			return err
		}
	}

	url := "https://" + host
	if current, _, _ := unstructured.NestedString(site.Object, "status", "url"); current != url {
		patch := must(json.Marshal(map[string]any{"status": map[string]any{"url": url}}))
		_, err = o.siteAPI.Patch(ctx, site.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	}
	return err
}
