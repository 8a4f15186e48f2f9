#include "workload.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <stdexcept>

namespace bench
{

void require_agreement(const Result &actual, const Result &expected, double tolerance)
{
    for (size_t output = 0; output < expected.size(); output++) {
        double largest = 0;
        for (const double value : expected[output])
            largest = std::max(largest, std::abs(value));

        for (size_t index = 0; index < expected[output].size(); index++) {
            const double value = actual.at(output).at(index);
            if (std::abs(value - expected[output][index]) <= tolerance * largest)
                continue;
            std::ostringstream message;
            message.precision(17);
            message << "wrong result: element " << index << " of output " << output << " is "
                    << value << ", against " << expected[output][index];
            throw std::runtime_error(message.str());
        }
    }
}

} // namespace bench
