package elb

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/owned"
	"github.com/drover/drover/pkg/cloud/tags"
	"github.com/drover/drover/pkg/converge"
)

// Inherit adds to an estate the load balancer that CAPA has made in the cluster's VPC, and its target groups.
// It returns the load balancer's Elastic IPs, by zone.
func (s *Service) Inherit(ctx context.Context, estate *owned.Estate) (map[string]string, error) {
	if s.Name == "" || s.Spec.LoadBalancerType == infrav1.LoadBalancerTypeDisabled {
		return nil, nil
	}
	if s.Spec.LoadBalancerType.IsClassic() {
		lb, err := s.View.Classic.ByName(ctx, s.Name)
		if lb != nil && aws.ToString(lb.VPCId) == s.VPCID {
			_, err = s.inherit(ctx, estate, s.subject(), s.Name, s.key, s.classicTagWriter())
		}
		return nil, err
	}
	lb, err := s.View.LoadBalancers.ByName(ctx, s.Name)
	if lb == nil || aws.ToString(lb.VpcId) != s.VPCID {
		return nil, err
	}
	arn := aws.ToString(lb.LoadBalancerArn)
	if marked, err := s.inherit(ctx, estate, s.subject(), arn, s.key, s.v2TagWriter(arn)); !marked {
		return nil, err
	}
	addresses := addressesOf(*lb)
	maps.DeleteFunc(addresses, func(_, id string) bool { return id == "" })
	return addresses, s.inheritGroups(ctx, estate, arn)
}

func (s *Service) inheritGroups(ctx context.Context, estate *owned.Estate, balancerARN string) error {
	listeners, err := s.View.Listeners(ctx, balancerARN)
	for _, r := range s.routes() {
		i := slices.IndexFunc(listeners, func(listener elbv2types.Listener) bool {
			return aws.ToInt32(listener.Port) == r.port && targetOf(listener) != ""
		})
		if i < 0 {
			continue
		}
		arn := targetOf(listeners[i])
		if marked, err := s.inherit(ctx, estate, "target group "+arn, arn, r.key, s.v2TagWriter(arn)); err != nil {
			return err
		} else if marked {
			s.Journal.Found(r.key, arn)
		}
	}
	return err
}

func (s *Service) inherit(ctx context.Context, estate *owned.Estate, subject, id string, key converge.Key, writer tags.Writer) (bool, error) {
	sets, err := s.View.ELBTags(ctx, id)
	if err != nil || !estate.Marked(sets[id]) {
		return false, err
	}
	estate.Inherit(subject, id, key, sets[id], writer.Write)
	return true, nil
}
