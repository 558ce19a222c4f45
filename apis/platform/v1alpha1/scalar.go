package v1alpha1

import "encoding/json"

// Scalar is text that may be written without quotes, such as 1, 0.5 or false.
// +kubebuilder:validation:Type=""
// +kubebuilder:pruning:PreserveUnknownFields
type Scalar string

// UnmarshalJSON takes whatever is no string as it is written. The profile's check judges it, so that one bad value does
// not make a whole list of profiles unreadable. Kubernetes' converter for unstructured objects would not call this, so
// a profile is decoded from JSON.
func (s *Scalar) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(s)) != nil {
		*s = Scalar(data)
	}
	return nil
}
