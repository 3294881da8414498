// Package rollout decides how the nodes of a pool are replaced and removed. It is pure, and keeps nothing from one
// decision to the next: all progress is in the state that it is shown.
package rollout

import (
	"cmp"
	"slices"
	"time"
)

// State is a pool at one moment.
type State struct {
	Nodes []Node
	// Replicas is how many nodes the pool should have, and Surge how many may be added ahead of old ones.
	Replicas, Surge int
	// FixedSize is true if something else owns the size. A node must then go before its replacement can come, so
	// they go one at a time.
	FixedSize bool
	// Deadline is how long a node may take to retire. Zero is for ever.
	Deadline time.Duration
	Now      time.Time
}

// Plan is the next step. It names nodes by their IDs.
type Plan struct {
	// Grow is how many instances to add.
	Grow int
	// Retiring holds the nodes that are to be cordoned, with the time of their retirement. No other is to be.
	Retiring map[string]time.Time
	// Shielded holds the nodes that an autoscaler must leave alone: retiring ones, and new ones that only look idle.
	Shielded  map[string]bool
	Evict     []Pod
	Terminate []string
	// CutOver is true once no old node takes pods any more.
	CutOver bool
	// Done is true if nothing but growth is left to do.
	Done bool
}

// cordonSettles allows for a pod that the scheduler was binding just as its node was cordoned.
const cordonSettles = 3 * time.Second

// Decide returns the next step. It never evicts a protected pod, and takes no Ready node out of service unless
// as many as the pool should have remain; with FixedSize, all but one.
func Decide(s State) Plan {
	s.Nodes = slices.Clone(s.Nodes)
	slices.SortFunc(s.Nodes, s.compareDispensable())
	plan := Plan{Retiring: map[string]time.Time{}, Shielded: map[string]bool{}}
	// A node that comes back is relied on only once it has been seen back.
	if !s.restore() {
		s.retire()
	}
	plan.CutOver = count(s.Nodes, Node.old) == 0
	draining := 0
	for _, n := range s.Nodes {
		plan.Shielded[n.ID] = n.retiring() || n.current() && !plan.CutOver
		if !n.retiring() {
			continue
		}
		plan.Retiring[n.ID] = n.Retired
		if !n.held(s.Now) {
			draining++
		}
		switch age := s.Now.Sub(n.Retired); {
		case !n.joined(), s.Deadline > 0 && age >= s.Deadline, n.Cordoned && age >= cordonSettles && len(n.awaited()) == 0:
			plan.Terminate = append(plan.Terminate, n.ID)
		case n.Cordoned:
			plan.Evict = append(plan.Evict, n.evictable()...)
		}
	}
	if !s.FixedSize {
		plan.Grow = max(0, min(s.Replicas-count(s.Nodes, Node.current), s.Replicas+max(s.Surge-draining, 0)-count(s.Nodes, Node.active)))
	}
	plan.Done = plan.CutOver && len(plan.Retiring) == 0 && len(s.Nodes) <= s.Replicas
	return plan
}

// compareDispensable puts first the nodes that are best to lose.
func (s State) compareDispensable() func(a, b Node) int {
	inZone := map[string]int{}
	for _, n := range s.Nodes {
		if n.active() {
			inZone[n.Zone]++
		}
	}
	rank := func(n Node) []int {
		later := map[bool]int{true: 1}
		return []int{later[!n.Victim], later[!n.stale()], later[n.joined()], later[n.Ready], later[n.busy()], len(n.Pods), -inZone[n.Zone]}
	}
	return func(a, b Node) int { return cmp.Or(slices.Compare(rank(a), rank(b)), cmp.Compare(a.ID, b.ID)) }
}

// restore takes back retiring nodes that are needed again, as after an edit has been undone.
func (s State) restore() (some bool) {
	for i, n := range slices.Backward(s.Nodes) {
		if n.retiring() && !n.stale() && !n.Victim && count(s.Nodes, Node.current) < s.Replicas {
			s.Nodes[i].Retired, some = time.Time{}, true
		}
	}
	return some
}

// retire ranks the nodes afresh after each choice, so that the zones stay even.
func (s State) retire() {
	for {
		slices.SortFunc(s.Nodes, s.compareDispensable())
		i := slices.IndexFunc(s.Nodes, s.mayRetire())
		if i < 0 {
			return
		}
		s.Nodes[i].Retired, s.Nodes[i].Cordoned = s.Now, false
	}
}

// mayRetire returns the test for a node that can be taken out of service now.
func (s State) mayRetire() func(Node) bool {
	active, current, serving := count(s.Nodes, Node.active), count(s.Nodes, Node.current), count(s.Nodes, Node.serving)
	proven, held := count(s.Nodes, func(n Node) bool { return n.current() && n.Ready }) > 0, count(s.Nodes, func(n Node) bool { return n.held(s.Now) })
	allOld := count(s.Nodes, Node.old) == len(s.Nodes)
	return func(n Node) bool {
		spare := serving - s.Replicas
		if s.FixedSize && n.stale() {
			// The autoscaler can make up for nodes that jobs hold. Until a new node has worked, only one is cordoned for a job.
			if spare++; proven || !n.busy() {
				spare += held
			}
		}
		switch {
		case n.retiring():
			return false
		case !n.stale():
			return (current > s.Replicas || n.Victim && active > s.Replicas) && (!n.Ready || spare > 0)
		case n.Ready:
			return spare > 0
		}
		// Nodes that all fail at once may come back, and new ones might never work.
		return !n.joined() || n.Unwanted || n.Victim || proven || spare >= 0 || s.FixedSize && allOld
	}
}
