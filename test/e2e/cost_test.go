package e2e

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/drover/drover/test/lab"
	"github.com/drover/drover/test/lab/front"
)

// BenchmarkCalls counts the manager's calls to AWS for each kind of work. Run it alone, since it restarts the manager.
func BenchmarkCalls(b *testing.B) {
	w := newWorld(b)
	// Each count runs until the manager has been silent for longer than it pauses while AWS works.
	measure := func(work string, repeats int, do func()) {
		before := len(w.calls())
		do()
		for last := -1; last != len(w.calls()); time.Sleep(11 * time.Second) {
			last = len(w.calls())
		}
		b.ReportMetric(float64(len(w.calls())-before)/float64(repeats), "calls/"+work)
	}
	c := w.draftCluster("measured")
	c.Spec.NetworkSpec.VPC.AvailabilityZoneUsageLimit = nil
	add := func(name string, labels map[string]string) {
		m := w.draftMachine(c, name)
		m.Spec.AMI.ID, m.owner.Labels = new(front.ImageID(front.KubernetesVersion, "x86_64")), labels
		w.run(m)
	}
	measure("cluster", 1, func() { w.build(c) })
	measure("worker", 10, func() {
		for i := range 10 {
			add(fmt.Sprint("worker-", i), nil)
		}
	})
	measure("restart", 1, func() { w.Expect(theLab.RestartManager()).To(Succeed()) })
	measure("control-plane-machine", 3, func() {
		for i := range 3 {
			add(fmt.Sprint("control-plane-", i), map[string]string{clusterv1.MachineControlPlaneLabel: ""})
		}
	})

	w = newWorld(b)
	// Service Quotas does not show this limit, so the preflight passes and AWS refuses.
	theLab.Front.SetQuota(w.account, lab.Region, "AllocateAddress", 0)
	c = w.draftCluster("short")
	c.Spec.NetworkSpec.VPC.AvailabilityZoneUsageLimit = nil
	await(w, w.launch(c), "LoadBalancerReady=True")
	before := len(w.calls())
	time.Sleep(30 * time.Second)
	b.ReportMetric(float64(len(w.calls())-before), "calls/30s-over-quota")
}
