"""From a Report to text. A format never asks which command ran."""
