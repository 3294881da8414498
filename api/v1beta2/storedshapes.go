package v1beta2

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// UnmarshalJSON also reads failure domains stored as a map, as contract v1beta1 had them. One such
// object would otherwise make every list of AWSClusters fail.
func (s *AWSClusterStatus) UnmarshalJSON(data []byte) error {
	type plain AWSClusterStatus
	stored := struct {
		*plain
		FailureDomains json.RawMessage `json:"failureDomains"`
	}{plain: (*plain)(s)}
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	s.FailureDomains = nil
	if len(stored.FailureDomains) == 0 {
		return nil
	}
	if !bytes.HasPrefix(stored.FailureDomains, []byte("{")) {
		return json.Unmarshal(stored.FailureDomains, &s.FailureDomains)
	}
	var byName map[string]clusterv1.FailureDomain
	if err := json.Unmarshal(stored.FailureDomains, &byName); err != nil {
		return fmt.Errorf("reading status.failureDomains: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		domain := byName[name]
		domain.Name = name
		s.FailureDomains = append(s.FailureDomains, domain)
	}
	return nil
}
