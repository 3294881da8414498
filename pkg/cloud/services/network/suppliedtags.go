package network

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/drover/drover/pkg/cloud/awserr"
	"github.com/drover/drover/pkg/cloud/intent"
	"github.com/drover/drover/pkg/cloud/tags"
	"github.com/drover/drover/pkg/converge"
)

// Each tag that Drover adds to one of the user's subnets is claimed in the journal as "<subnet ID> <key>"
// before it is written. Only claimed tags are ever changed or removed.

const suppliedTagsKey converge.Key = SubnetKind + "/supplied-tags/*"

// addedTags returns the keys of the claimed tags, by subnet.
func (s *Service) addedTags() map[string][]string {
	added := map[string][]string{}
	for _, claim := range s.Journal.Claims(intent.ForeignTagsTopic) {
		id, key, _ := strings.Cut(claim, " ")
		added[id] = append(added[id], key)
	}
	return added
}

func claimsOf(id string, keys []string) []string {
	var claims []string
	for _, key := range keys {
		claims = append(claims, id+" "+key)
	}
	return claims
}

func (s *Service) suppliedTagChanges(entry subnet, found ec2types.Subnet, public bool) []converge.Change {
	id, current := aws.ToString(found.SubnetId), tags.FromEC2(found.Tags)
	added := s.addedTags()[id]
	wanted := tags.Set(entry.Tags)
	if s.TagUserSubnets {
		wanted = tags.Merge(tags.Set{tags.CloudProviderKey(s.KubernetesName()): tags.Shared}, entry.loadBalancerTag(public), wanted)
	}
	wanted = maps.Clone(wanted)
	// A tag that was there before us is the user's, whatever its value.
	maps.DeleteFunc(wanted, func(key, _ string) bool {
		_, present := current[key]
		return present && !slices.Contains(added, key)
	})
	unwanted := slices.DeleteFunc(slices.Clone(added), func(key string) bool {
		_, keep := wanted[key]
		return keep
	})
	writer := tags.EC2Writer(s.api, id)
	write := writer.Write
	writer.Write = func(ctx context.Context, set tags.Set) error {
		s.Journal.AddClaims(intent.ForeignTagsTopic, claimsOf(id, set.Keys())...)
		if err := s.Journal.Save(ctx); err != nil {
			return err
		}
		return write(ctx, set)
	}
	return append(s.takeBack(found, unwanted), tags.Wanted{Set: wanted}.Changes(s.subnets.Subject(found), current, writer)...)
}

// takeBack removes tags that we added.
func (s *Service) takeBack(found ec2types.Subnet, keys []string) []converge.Change {
	if len(keys) == 0 {
		return nil
	}
	id := aws.ToString(found.SubnetId)
	remove := slices.Clone(keys)
	if s.usedByAnotherCluster(tags.FromEC2(found.Tags)) {
		// That cluster found these in place, and relies on them.
		remove = slices.DeleteFunc(remove, func(key string) bool { return key == tags.PublicELBKey || key == tags.InternalELBKey })
	}
	return []converge.Change{{
		Verb: converge.Update, Subject: s.subnets.Subject(found), Field: "tags", From: strings.Join(remove, ", "),
		Do: func(ctx context.Context) error {
			err := awserr.IgnoreNotFound(tags.EC2Writer(s.api, id).Remove(ctx, remove))
			if err == nil {
				s.Journal.DropClaims(intent.ForeignTagsTopic, claimsOf(id, keys)...)
			}
			return err
		},
	}}
}

func (s *Service) usedByAnotherCluster(set tags.Set) bool {
	return slices.ContainsFunc(set.Keys(), func(key string) bool {
		return strings.HasPrefix(key, tags.CloudProviderKey("")) && key != tags.CloudProviderKey(s.KubernetesName())
	})
}

// suppliedTagSweep takes our tags off the subnets that the cluster no longer uses.
func (s *Service) suppliedTagSweep(after []converge.Key) converge.Step {
	return converge.Step{Name: suppliedTagsKey, After: after, Look: func(ctx context.Context) (converge.Finding, error) {
		var changes []converge.Change
		added := s.addedTags()
		for _, id := range slices.Sorted(maps.Keys(added)) {
			if s.inUse(id) {
				continue
			}
			found, err := s.View.Subnets.ByID(ctx, id)
			if err != nil {
				return converge.Finding{}, err
			}
			if found == nil {
				found = &ec2types.Subnet{SubnetId: &id}
			}
			changes = append(changes, s.takeBack(*found, added[id])...)
		}
		return converge.Removal(changes), nil
	}}
}
