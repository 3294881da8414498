package intent

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/pkg/converge"
)

// Update is the latest attempt at a change that AWS accepts at once, and then carries out or fails.
type Update struct {
	// Attempt counts those that have ended.
	Attempt int    `json:"attempt,omitempty"`
	From    string `json:"from,omitempty"`
	To      string `json:"to,omitempty"`
	// Repeats counts the times in a row that the same change has succeeded, and was still needed.
	Repeats int `json:"repeats,omitempty"`
	// ID is AWS's, while the update runs.
	ID string `json:"id,omitempty"`
	// HoldUntil is when the same change may be sent again.
	HoldUntil time.Time `json:"holdUntil,omitzero"`
	// Reason and Failure say why it did not work.
	Reason  string `json:"reason,omitempty"`
	Failure string `json:"failure,omitempty"`
	// Moot is true if AWS has answered that the change is already in effect.
	Moot bool `json:"moot,omitempty"`
}

func updateKey(key converge.Key, field string) string { return string(key) + "#" + field }

// Updates returns the attempts on a resource, by field.
func (j *Journal) Updates(key converge.Key) map[string]Update {
	updates := map[string]Update{}
	for name, update := range j.record.Updates {
		if field, found := strings.CutPrefix(name, updateKey(key, "")); found {
			updates[field] = update
		}
	}
	return updates
}

// SetUpdate records an attempt.
func (j *Journal) SetUpdate(key converge.Key, field string, update Update) {
	j.record.Updates[updateKey(key, field)] = update
}

// UpdateToken returns the client token of an attempt. It needs no intent: after a lost reply the same
// token is sent again, and AWS answers with the first call's update.
func (j *Journal) UpdateToken(key converge.Key, field string, update Update) string {
	return j.Digest(fmt.Sprintf("%s\x00%d\x00%s", updateKey(key, field), update.Attempt, update.To))
}

// KeepUpdates forgets the attempts on every resource of a kind but the given ones.
func (j *Journal) KeepUpdates(kind converge.Key, keys []converge.Key) {
	maps.DeleteFunc(j.record.Updates, func(name string, _ Update) bool {
		key, _, _ := strings.Cut(name, "#")
		return converge.Key(key).Kind() == string(kind) && !slices.Contains(keys, converge.Key(key))
	})
}
