#include "intake/report.hpp"
