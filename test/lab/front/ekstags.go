package front

import (
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/eks"
)

// tagged registers the tags of a new resource of EKS, and returns the map that the resource must hold.
func (r *region) tagged(arn string, set map[string]string) map[string]string {
	r.eksTags[arn] = map[string]string{}
	maps.Copy(r.eksTags[arn], set)
	return r.eksTags[arn]
}

func (c *call) taggedResource() (map[string]string, *refusal) {
	if set := c.region.eksTags[c.text("resourceArn")]; set != nil {
		return set, nil
	}
	return nil, refusef("NotFoundException", "The resource does not exist.")
}

func tagResource(c *call, input *eks.TagResourceInput) (*eks.TagResourceOutput, *refusal) {
	set, refused := c.taggedResource()
	if refused == nil {
		maps.Copy(set, input.Tags)
	}
	return nil, refused
}

func untagResource(c *call, input *eks.UntagResourceInput) (*eks.UntagResourceOutput, *refusal) {
	set, refused := c.taggedResource()
	maps.DeleteFunc(set, func(key, _ string) bool { return slices.Contains(input.TagKeys, key) })
	return nil, refused
}

func listTags(c *call, _ *eks.ListTagsForResourceInput) (*eks.ListTagsForResourceOutput, *refusal) {
	set, refused := c.taggedResource()
	return &eks.ListTagsForResourceOutput{Tags: set}, refused
}
