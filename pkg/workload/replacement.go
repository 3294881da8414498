package workload

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1 "k8s.io/api/policy/v1"

	infrav1 "github.com/drover/drover/api/v1beta2"
	expv1 "github.com/drover/drover/exp/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/owned"
	"github.com/drover/drover/pkg/cloud/scope"
	"github.com/drover/drover/pkg/converge"
	"github.com/drover/drover/pkg/rollout"
)

const (
	// markedNote is in the journal while any Node may have a mark. Without it, a pool at rest never contacts its cluster.
	markedNote = "marked nodes"
	// joinLimit is how long a replacement may go without one new node before a person is asked to look.
	joinLimit = 15 * time.Minute
	// rebalanceLimit is how long AWS may take to end an instance whose replacement it has launched.
	rebalanceLimit, surplusNote = 10 * time.Minute, "surplus"
	// evictionsPerPass keeps a pass short.
	evictionsPerPass = 50
)

// Pool is a pool as its cluster sees it.
type Pool struct {
	scope.Pool
	// Roster lists its instances, and Connect reaches its cluster.
	Roster  func(context.Context) (scope.Roster, error)
	Connect func(context.Context) (*Cluster, error)
}

// ReplacementStep returns the step that cordons and drains the nodes of a graceful pool, and gives the orders that other
// steps carry out in AWS. For a pool that has stopped being graceful, it takes the marks off.
func (p Pool) ReplacementStep() []converge.Resource {
	step := converge.Step{Name: scope.ReplacementKey + "/graceful", After: []converge.Key{p.Kind}, Look: p.look}
	if p.Abandoned || !p.Graceful() && p.Journal.Note(markedNote) == "" {
		return nil
	}
	return []converge.Resource{step}
}

func (p Pool) stateOf(ctx context.Context, roster scope.Roster) rollout.State {
	settings := ptr.Deref(p.Replacement, expv1.NodeReplacement{})
	s := rollout.State{Replicas: int(p.Target(roster.Desired)), FixedSize: p.Autoscaled && p.Stock == nil, Deadline: ptr.Deref(settings.Deadline, metav1.Duration{}).Duration, Now: time.Now()}
	if s.Surge = int(p.Surge(int32(s.Replicas))); converge.Deleting(ctx) {
		s.Replicas = 0
	}
	for _, m := range roster.Members {
		if !m.Leaving {
			s.Nodes = append(s.Nodes, rollout.Node{ID: m.ID, Zone: m.Zone, Outdated: m.Outdated, Unwanted: p.Unwanted[m.ID] || converge.Deleting(ctx), Victim: p.Victims[m.ID]})
		}
	}
	return s
}

func (p Pool) look(ctx context.Context) (converge.Finding, error) {
	p.Found.Orders = nil
	roster, err := p.Roster(ctx)
	if err != nil {
		return converge.Finding{}, err
	}
	s, deleting := p.stateOf(ctx, roster), converge.Deleting(ctx)
	_, outdated := roster.Live()
	p.Found.Counted = roster.Counted
	if p.Found.Shortfall = int32(max(s.Replicas-len(s.Nodes), 0)); outdated == 0 && p.Stock == nil && p.Graceful() {
		p.CaughtUp()
	}
	allWanted := !slices.ContainsFunc(s.Nodes, func(n rollout.Node) bool { return n.Outdated || n.Unwanted })
	atRest := allWanted && len(s.Nodes) <= s.Replicas
	rebalancing := p.Rebalances && p.Graceful() && allWanted && !atRest && int(roster.Desired) == s.Replicas && p.Journal.Note(markedNote) == ""
	if !rebalancing {
		p.Journal.DropNote(surplusNote)
	}
	switch {
	case !deleting && p.Graceful() && (!roster.Whole && len(p.Found.Groups) > 0 || p.Found.Revision == ""):
		return converge.Waiting("no node is removed until it is known what should replace it"), nil
	case atRest && (p.Journal.Note(markedNote) == "" || len(s.Nodes)+s.Replicas == 0):
		p.Found.Orders = &scope.Orders{Grow: p.Found.Shortfall, CutOver: true}
		return converge.Removal(nil), nil
	case rebalancing && time.Since(p.Journal.Since(surplusNote, "")) < rebalanceLimit:
		p.Found.Orders = &scope.Orders{CutOver: true, LeaveToAWS: true}
		return converge.Waiting("the group has more instances than it aims at. Drover leaves that to AWS for %.0f minutes", rebalanceLimit.Minutes()), nil
	case !converge.Fresh(ctx):
		return converge.Waiting("nodes are being replaced"), nil
	case p.Planning || p.Observing:
		return p.estimate(s), nil
	case outdated > 0 && !deleting && p.Graceful() && p.Unsettled() != nil:
		return *p.Unsettled(), nil
	}
	c, err := p.Connect(ctx)
	if err != nil {
		return converge.Finding{}, err
	}
	return p.advance(ctx, c, s)
}

// estimate gives the first orders without a look at the cluster, as if every node were ready.
func (p Pool) estimate(s rollout.State) converge.Finding {
	for i, n := range s.Nodes {
		s.Nodes[i].Name, s.Nodes[i].Ready = n.ID, true
	}
	if p.Autoscaled && p.Stock != nil {
		p.matchOldGroup(&s)
	}
	p.Found.Orders = &scope.Orders{Grow: int32(rollout.Decide(s).Grow), CutOver: !slices.ContainsFunc(s.Nodes, func(n rollout.Node) bool { return n.Outdated })}
	if len(s.Nodes) <= s.Replicas {
		return converge.Removal(nil)
	}
	return converge.Removal([]converge.Change{{Verb: converge.Update, Subject: "pool " + p.Object, Field: "nodes", From: fmt.Sprint(len(s.Nodes)), To: fmt.Sprint(s.Replicas)}})
}

// advance makes the next step's changes to Nodes and pods.
func (p Pool) advance(ctx context.Context, c *Cluster, s rollout.State) (converge.Finding, error) {
	nodes, err := c.nodes(ctx)
	if err != nil {
		return converge.Finding{}, err
	}
	for i, n := range s.Nodes {
		if nodes[n.ID] != nil {
			describe(&s.Nodes[i], nodes[n.ID])
		}
	}
	if p.Autoscaled && p.Stock != nil && !converge.Deleting(ctx) {
		p.matchOldGroup(&s)
	}
	plan, pods := rollout.Plan{Done: true}, map[string]*corev1.Pod{}
	if p.Graceful() {
		if plan, err = c.decide(ctx, &s, pods); err != nil {
			return converge.Finding{}, err
		}
		p.Found.Orders = &scope.Orders{Grow: int32(plan.Grow), Terminate: plan.Terminate, CutOver: plan.CutOver}
	}
	var changes []converge.Change
	for _, n := range s.Nodes {
		if n.Name == "" {
			continue
		}
		if change, what := remark(nodes[n.ID], plan.Retiring[n.ID], plan.Shielded[n.ID]); what != "" {
			changes = append(changes, converge.Change{Verb: converge.Update, Subject: "Node " + n.Name, Field: what, Do: func(ctx context.Context) error {
				p.Journal.SetNote(markedNote, "true")
				if err := p.Journal.Save(ctx); err != nil {
					return err
				}
				return c.patchNode(ctx, n.Name, change)
			}})
		}
	}
	// With a fixed size, the last replacement comes only after the last old node has gone.
	lastOut := s.FixedSize && p.Graceful() && s.Replicas > 0 && !slices.ContainsFunc(s.Nodes, func(n rollout.Node) bool { return n.Name != "" })
	if plan.Done && len(changes) == 0 && !lastOut {
		p.Journal.DropNote(markedNote)
		return converge.Removal(nil), nil
	}
	evictions, refusals, err := c.evictions(ctx, plan.Evict, pods)
	finding := p.report(rollout.Describe(s, plan, refusals), !plan.CutOver || lastOut)
	finding.Converge = slices.Concat(changes, evictions)
	finding.Teardown = finding.Converge
	return finding, err
}

// matchOldGroup makes a successor as large as the nodes that it replaces, for as long as any of those serves. An autoscaler
// shrinks a group whose instances do not join, which must not count as a wish for fewer nodes.
func (p Pool) matchOldGroup(s *rollout.State) {
	old := slices.DeleteFunc(slices.Clone(s.Nodes), func(n rollout.Node) bool { return !n.Outdated || n.Name == "" })
	if slices.ContainsFunc(old, func(n rollout.Node) bool { return n.Retired.IsZero() }) {
		s.Replicas = max(s.Replicas, int(p.Target(int32(len(old)))))
	}
	s.Surge = max(s.Replicas, 1)
}

// decide reads the pods of the nodes that are retiring and, if there is a choice to make, those of the others.
func (c *Cluster) decide(ctx context.Context, s *rollout.State, pods map[string]*corev1.Pod) (rollout.Plan, error) {
	load := func(retiring bool) error {
		byName := map[string]*rollout.Node{}
		for i, n := range s.Nodes {
			if n.Name != "" && n.Retired.IsZero() != retiring {
				byName[n.Name] = &s.Nodes[i]
			}
		}
		return c.eachPod(ctx, slices.Collect(maps.Keys(byName)), func(pod *corev1.Pod) {
			if weighed, matters := c.Policy.Weigh(pod, s.Now); matters {
				byName[pod.Spec.NodeName].Pods = append(byName[pod.Spec.NodeName].Pods, weighed)
				pods[pod.Namespace+"/"+pod.Name] = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion}}
			}
		})
	}
	err, plan := load(true), rollout.Decide(*s)
	if err == nil && slices.ContainsFunc(s.Nodes, func(n rollout.Node) bool { return n.Retired.IsZero() && !plan.Retiring[n.ID].IsZero() }) {
		err, plan = load(false), rollout.Decide(*s)
	}
	return plan, err
}

var budgetName = regexp.MustCompile(`disruption budget (\S+) (needs|is still)`)

// evictions tries each eviction out, and returns the changes for those that would work, and why the others would not.
func (c *Cluster) evictions(ctx context.Context, wanted []rollout.Pod, pods map[string]*corev1.Pod) (changes []converge.Change, refusals map[string]string, _ error) {
	refusals = map[string]string{}
	for _, pod := range wanted {
		name := pod.Namespace + "/" + pod.Name
		err := c.evict(ctx, pods[name], metav1.DryRunAll)
		switch refusal, refused := errors.AsType[*apierrors.StatusError](err); {
		case apierrors.IsTooManyRequests(err):
			refusals[name] = "held by a disruption budget"
			if match := budgetName.FindStringSubmatch(fmt.Sprint(refusal.ErrStatus.Details)); match != nil {
				refusals[name] = "held by the disruption budget " + match[1]
			}
		case refused:
			refusals[name] = "cannot be evicted: " + strings.TrimRight(refusal.ErrStatus.Message, ".")
		case err != nil:
			return nil, nil, c.explain(err)
		default:
			changes = append(changes, converge.Change{Verb: converge.Delete, Subject: "pod " + name, Field: "by eviction", Do: func(ctx context.Context) error {
				// An earlier eviction of this pass may have used the budget up.
				if err := c.evict(ctx, pods[name]); !apierrors.IsTooManyRequests(err) {
					return c.explain(err)
				}
				return nil
			}})
		}
		if len(changes) == evictionsPerPass {
			break
		}
	}
	return changes, refusals, nil
}

// evict does nothing to a pod that has changed since it was read, as it may have asked for protection.
func (c *Cluster) evict(ctx context.Context, pod *corev1.Pod, dryRun ...string) error {
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: &metav1.DeleteOptions{DryRun: dryRun, Preconditions: &metav1.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion}},
	}
	// The client would otherwise sleep for as long as the API server asks it to.
	err := c.core.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").Body(eviction).MaxRetries(0).Do(ctx).Error()
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

func (p Pool) report(progress rollout.Progress, awaitsNodes bool) converge.Finding {
	finding := converge.Finding{State: converge.Busy, Owned: true, Reason: infrav1.UpdatingReason, Why: progress.Counts()}
	if len(progress.Blockers) > 0 {
		const most = 10
		finding.Reason, finding.Why = infrav1.WaitingForPodsReason, finding.Why+". Waiting for pods: "+strings.Join(progress.Blockers[:min(most, len(progress.Blockers))], ", ")
		if more := len(progress.Blockers) - most; more > 0 {
			finding.Why += fmt.Sprintf(", and %d more", more)
		}
	}
	if len(progress.Joining) > 0 && awaitsNodes {
		finding.Reason = infrav1.WaitingForNodesReason
		finding.Why += ". No other old node goes until these new instances have joined and are Ready: " + owned.Abridge(progress.Joining) +
			". If they never do, check their image, bootstrap data and network, or undo the edit"
		if progress.Ready == 0 && p.RevisionAge() > joinLimit {
			finding.State, finding.Reason = converge.Failed, infrav1.NodesNotJoiningReason
		}
	}
	return finding
}
