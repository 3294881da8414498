// Package workload plays the part of EC2 instances and load balancers. Each instance boots from its
// real user data, and each cluster gets a real API server and etcd.
package workload

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/drover/drover/test/lab/front"
)

const tick = 200 * time.Millisecond

// Simulation runs the instances that a front has launched.
type Simulation struct {
	Front *front.Front
	// AWSEndpoint is the front's URL. EtcdURL is where the API servers keep their objects.
	AWSEndpoint, EtcdURL string
	Dir                  string
	Log                  *slog.Logger

	mutex     sync.Mutex
	instances map[string]front.Instance
	// clusters is by endpoint, and serving by the ID of a control plane instance.
	clusters, serving map[string]*cluster
	// booted holds the bootstrap data that each instance has got hold of.
	booted  map[string][]byte
	proxies map[string]*proxy
}

// Run follows the front until ctx ends, and returns when all that it started has stopped.
func (s *Simulation) Run(ctx context.Context) {
	s.mutex.Lock()
	s.instances, s.booted, s.proxies = map[string]front.Instance{}, map[string][]byte{}, map[string]*proxy{}
	s.clusters, s.serving = map[string]*cluster{}, map[string]*cluster{}
	s.mutex.Unlock()
	var machines sync.WaitGroup
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		instances, listeners := s.Front.Instances(), s.Front.Listeners()
		s.mutex.Lock()
		defer s.mutex.Unlock()
		for _, instance := range instances {
			if _, known := s.instances[instance.ID]; !known {
				machines.Go(func() { s.play(ctx, instance) })
			}
			s.instances[instance.ID] = instance
		}
		s.updateProxies(listeners)
	}, tick)
	machines.Wait()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.updateProxies(nil)
}

func (s *Simulation) instance(id string) front.Instance {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.instances[id]
}

// BootstrapData returns what an instance has booted with, or nil.
func (s *Simulation) BootstrapData(instanceID string) []byte {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.booted[instanceID]
}
