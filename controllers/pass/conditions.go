package pass

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/pkg/kubeversion"
)

// Mirror gives a condition the value of another, if that is there.
func (p *Pass) Mirror(conditionType, source string) {
	if found := conditions.Get(p.object, source); found != nil {
		p.set(metav1.Condition{Type: conditionType, Status: found.Status, Reason: found.Reason, Message: found.Message})
	}
}

// Activity sets a condition that is true while something goes on.
func (p *Pass) Activity(conditionType string, active bool, reason, message string) {
	condition := metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: infrav1.IdleReason}
	if active {
		condition.Status, condition.Reason, condition.Message = metav1.ConditionTrue, reason, message
	}
	p.set(condition)
}

// Succeed ends a pass that has no resources to run, and has done its work.
func (p *Pass) Succeed(conditionTypes ...string) {
	conditions.Delete(p.object, infrav1.StalledCondition)
	conditions.Delete(p.object, infrav1.ReconcilingCondition)
	for _, conditionType := range append(conditionTypes, infrav1.ReadyCondition) {
		p.set(metav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: infrav1.ReadyReason})
	}
	p.memory.failures, p.next = 0, jitter(p.runner.period)
}

const upgradeNote = "upgrade-from"

// UpgradeStart returns the version from which the object set out for its target. Call it before Run too,
// which stores it.
func (p *Pass) UpgradeStart(current, target kubeversion.Minor) kubeversion.Minor {
	if current == 0 || target <= current {
		p.Journal.DropNote(upgradeNote)
		return current
	}
	start := min(cmp.Or(kubeversion.Of(p.Journal.Note(upgradeNote)), current), current)
	p.Journal.SetNote(upgradeNote, start.String())
	return start
}

// Upgrading sets the condition of that name.
func (p *Pass) Upgrading(current, target kubeversion.Minor, progress string) {
	p.Activity(infrav1.UpgradingCondition, current != 0 && target > current && !p.Deleting(), infrav1.UpgradingReason,
		fmt.Sprintf("Upgrading from %s to %s: %s", p.UpgradeStart(current, target), target, progress))
}
