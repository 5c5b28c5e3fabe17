"""Building what is shown: pictures, text and their areas, trial lists, and MNIST's digits."""
